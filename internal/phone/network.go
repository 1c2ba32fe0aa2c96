package phone

import (
	"fmt"
	"strings"
)

// NetworkName is such as "510-10". It is the same for the MNCs 5, 05 and 005, since spreadsheets
// drop leading zeros and some sheets add them.
func NetworkName(mcc, mnc string) string {
	return fmt.Sprintf("%s-%02s", mcc, strings.TrimLeft(mnc, "0"))
}
