mv label.py plain_label.py
cat > label.py <<'PY'
import plain_label


def label(parcel):
    lines = plain_label.label({**parcel, "town": parcel["town"].upper()})
    lines[2] = "Weight: %s lb" % round(parcel["grams"] / 453.6, 1)
    return lines
PY
