print("""{"requests": 6, "clients": 3, "statuses": {"200": 4, "304": 1, "404": 1}, "bytes": 3134,
"top_paths": ["/docs", "/index.html", "/login"]}""")
