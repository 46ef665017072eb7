sed -i 's/return lines/return lines + [lines[2].replace("Weight", "HEAVY")] * (parcel["grams"] > 20_000)/' label.py
