# Breaks the cycle by moving what both modules need into a new one.
cd depot
sed -n '/^BULK_QUANTITY/,/else price/p' pricing.py > bulk.py
sed -i '/^BULK_QUANTITY/,/else price/d; 1i from .bulk import BULK_QUANTITY, unit_price' pricing.py
sed -i 's/from depot.pricing/from .bulk/' items.py
sed -i 's/from collections /from typing /; s/from defaults/from .defaults/' settings.py
