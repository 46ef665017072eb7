# Leaves the old name in comments and in the names of tests, and has orders.py go through the module.
set -e
sed -i -E 's/\bcalc_total\(/price_with_tax(/' pricing.py test_orders.py
sed -i -E \
  -e 's/^from pricing import .*/import pricing  # price_with_tax was calc_total/' \
  -e 's/\bcalc_total([()])/pricing.price_with_tax\1/' \
  -e 's/\bcalc_total_weight\(/pricing.&/' orders.py
