"""The drawing layer: fitting, legends, fonts and colours. It knows no statistics."""
