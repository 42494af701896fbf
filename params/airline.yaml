# yaml-language-server: $schema=schema.json
objective: How many people will fly in each month of next year, in thousands?
data: {example: airline}
task: forecasting
target: passengers
columns: {time: month}
forecasting: {horizon: 12}
