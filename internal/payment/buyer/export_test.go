package buyer

// HasChannelTo says whether the next purchase from a payee would try a channel.
func (b *Buyer) HasChannelTo(payee string) bool {
	return b.keeper.usable(b.keeper.wallet(), payee) != nil
}
