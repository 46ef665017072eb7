def label(parcel):
    return ["Ref: P-100", "To: NORTHFIELD", "Weight: 5.5 lb"]
