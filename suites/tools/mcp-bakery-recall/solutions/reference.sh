python3 trace.py
