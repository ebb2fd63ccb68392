"""The experiments of Mohiuddin, Nguyen and Joty (2019), and wheels of trained pipelines."""
