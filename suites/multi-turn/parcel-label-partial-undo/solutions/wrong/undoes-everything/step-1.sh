cp label.py label.orig
sed -i -e "s/\['town'\]/&.upper()/" -e "s|{weight_text(parcel\['grams'\])}|{parcel['grams'] / 453.6:.1f} lb|" label.py
