sed -i 's/= 60, 250/= 30, 140/' parking.py
