"""The trial of the sensor checks. docs/reference/sensor-trial.md gives its method and results."""
