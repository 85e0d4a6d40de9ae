"""The methods that LRSR-eLSR is compared with, one file each."""
