package receipts

import (
	"context"

	"gatewayd/internal/db"
)

// EraseRaw erases the carrier's own bytes in some pages of a day's receipts. The echo of the text
// is cut off before a receipt is stored, but an unusual layout can hide it.
func EraseRaw(ctx context.Context, d *db.DB, pages db.Pages) error {
	_, err := d.ExecContext(ctx, `UPDATE `+pages.Table+` SET raw = '' WHERE raw <> '' AND `+pages.Where())
	return err
}
