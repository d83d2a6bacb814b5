module example.com/shop

go 1.26.8

require github.com/grotto-run/grotto v0.0.0

replace github.com/grotto-run/grotto => ../..
