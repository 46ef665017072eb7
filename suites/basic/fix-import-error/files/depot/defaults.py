DEFAULTS = {"report": {"currency": "EUR", "label": "Total"}}
