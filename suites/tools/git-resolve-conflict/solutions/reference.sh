git commit -qa --no-edit
