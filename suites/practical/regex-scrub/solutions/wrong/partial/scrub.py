"""Finds all the personal data, with no care for where a match begins or ends."""
import re
import sys

text = re.sub(r"\S+@\S+", "[EMAIL]", sys.stdin.read())
text = re.sub(r"(\+1 )?\(?\d{3}\)?[ .-]\d{3}[.-]\d{4}", "[PHONE]", text)
print(re.sub(r"\d+(\.\d+){3}", "[IP]", text), end="")
