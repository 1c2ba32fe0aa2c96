package phone

import "testing"

func TestEachMCCHasRealCountries(t *testing.T) {
	for mcc, countries := range countriesOfMCC() {
		for _, country := range countries {
			if len(mcc) != 3 || !IsCountry(country) {
				t.Errorf("%s has %q", mcc, country)
			}
		}
	}
}
