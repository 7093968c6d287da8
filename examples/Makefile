# Builds each spec of specs/ for each target, in parallel under `make -j`.
TILEGEN ?= tilegen
TARGETS ?= gfx90a gfx1100
OUTPUTS := $(foreach t,$(TARGETS),$(patsubst specs/%.yaml,build/$(t)/%.s,$(wildcard specs/*.yaml)))

all: $(OUTPUTS)
.DELETE_ON_ERROR:

# tilegen leaves an unchanged file alone, so `touch` tells Make that it is up to date.
.SECONDEXPANSION:
build/%.s: specs/$$(notdir $$*).yaml
	$(TILEGEN) $< --strict -t $(*D) -o $@ --depfile $@.d
	@touch $@

-include $(OUTPUTS:=.d)
