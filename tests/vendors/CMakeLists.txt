hone_test(vendors hone_vendors)
