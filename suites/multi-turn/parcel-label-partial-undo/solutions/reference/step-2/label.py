def weight_text(grams):
    return f"{grams / 453.6:.1f} lb"


def label(parcel):
    """The lines of the label for a parcel like {"ref": "P-100", "town": "Northfield", "grams": 2500}."""
    lines = [
        f"Ref: {parcel['ref']}",
        f"To: {parcel['town'].upper()}",
        f"Weight: {weight_text(parcel['grams'])}",
    ]
    if parcel["grams"] > 20000:
        lines.append(f"HEAVY: {weight_text(parcel['grams'])}")
    return lines
