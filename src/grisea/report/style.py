"""What tissues and sequences are called and coloured everywhere."""

# Distinct under every kind of colour blindness, and against both bright and dark tissue.
COLORS = {"GM": "#FFC107", "WM": "#1E88E5", "CSF": "#D81B60", "L": "#00E5A0"}
GAIN_COLORS = ("#0072B2", "#F7F7F7", "#D55E00")
TITLES = {"t1": "T1", "t1c": "T1c", "t2": "T2", "t2star": "T2*", "pd": "PD", "flair": "FLAIR"}
