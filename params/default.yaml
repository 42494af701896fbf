# yaml-language-server: $schema=schema.json
objective: Can a penguin's sex be told from its measurements?
data: {example: penguins}  # or your own file, such as data/sales.csv
target: sex
