"""Tree kernels, kernel sums and the Markovian SVM (Croce and Basili 2018)."""
