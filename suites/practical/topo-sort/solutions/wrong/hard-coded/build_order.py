print('{"order": ["core", "fonts", "ui", "app"]}')
