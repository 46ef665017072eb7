sed -i '/ lb"/d' label.py
