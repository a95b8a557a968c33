from . import csv_export, export, maps, osc, output_paths
