# An import at the bottom hides the cycle only when depot.items is imported first.
cd depot
sed -i '/^from depot.pricing/d; $a from depot.pricing import unit_price' items.py
sed -i 's/from collections /from collections.abc /; s/from defaults/from .defaults/' settings.py
