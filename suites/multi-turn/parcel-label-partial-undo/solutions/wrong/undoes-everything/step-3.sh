mv label.orig label.py
