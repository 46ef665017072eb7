print('[{"row": 3, "column": "price"}, {"row": 4, "column": "sku"}]')
raise SystemExit(1)
