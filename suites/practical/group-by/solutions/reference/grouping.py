OPERATIONS = {"count": len, "sum": sum, "min": min, "max": max}


def aggregate(rows, operation, field):
    values = [row[field] for row in rows if row.get(field) is not None]
    return OPERATIONS[operation](values) if values or operation == "count" else None


def group_by(rows, keys, aggregates):
    groups = {}
    for row in rows:
        groups.setdefault(tuple(row.get(key) for key in keys), []).append(row)
    return [
        dict(zip(keys, values)) | {name: aggregate(members, *spec) for name, spec in aggregates.items()}
        for values, members in groups.items()
    ]
