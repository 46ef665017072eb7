"""Folds each row into its group as it comes, without keeping the rows."""
import operator

FOLDS = {"count": operator.add, "sum": operator.add, "min": min, "max": max}


def group_by(rows, keys, aggregates):
    identities, results = [], []
    for row in rows:
        identity = {key: row.get(key) for key in keys}
        if identity not in identities:
            identities.append(identity)
            start = {name: 0 if operation == "count" else None for name, (operation, _) in aggregates.items()}
            results.append({**start, **identity})
        result = results[identities.index(identity)]
        for name, (operation, field) in aggregates.items():
            if row.get(field) is None:
                continue
            value = 1 if operation == "count" else row[field]
            result[name] = value if result[name] is None else FOLDS[operation](result[name], value)
    return results
