def weight_text(grams):
    if grams < 1000:
        return f"{grams} g"
    # The carrier bills by the started 100 g.
    tenths = -(-grams // 100)
    return f"{tenths / 10:g} kg"


def label(parcel):
    """The lines of the label for a parcel like {"ref": "P-100", "town": "Northfield", "grams": 2500}."""
    return [
        f"Ref: {parcel['ref']}",
        f"To: {parcel['town']}",
        f"Weight: {weight_text(parcel['grams'])}",
    ]
