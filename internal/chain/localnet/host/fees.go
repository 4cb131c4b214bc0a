package host

import (
	"context"

	"souk/internal/chain/localnet/ledger"
)

// Usage is what a Soroban transaction pays for, apart from rent.
type Usage struct {
	Instructions     uint32
	DiskReadEntries  uint32
	WriteEntries     uint32
	DiskReadBytes    uint32
	WriteBytes       uint32
	EventBytes       uint32
	TransactionBytes uint32
}

// ResourceFee prices usage in stroops. Only events are refundable.
func (p *Pool) ResourceFee(ctx context.Context, u Usage) (nonRefundable, refundable int64, err error) {
	var request writer
	for _, n := range []uint32{
		u.Instructions, u.DiskReadEntries, u.WriteEntries, u.DiskReadBytes, u.WriteBytes, u.EventBytes, u.TransactionBytes,
	} {
		request.uint32(n)
	}
	reply, err := p.call(ctx, "resource_fee", &request, nil)
	if err != nil {
		return 0, 0, err
	}
	return reply.int64(), reply.int64(), reply.finish()
}

// Extension lengthens an entry's lifetime. The entry's own is 0 if it comes from the archive.
type Extension struct {
	Entry     ledger.Entry
	LiveUntil uint32
}

// RentFee prices extensions made in the given ledger, in stroops.
func (p *Pool) RentFee(ctx context.Context, sequence uint32, extensions []Extension) (int64, error) {
	var request writer
	request.uint32(sequence)
	request.count(len(extensions))
	for _, extension := range extensions {
		request.opaque(extension.Entry.XDR)
		request.uint32(extension.Entry.LiveUntil)
		request.uint32(extension.LiveUntil)
	}
	reply, err := p.call(ctx, "rent_fee", &request, nil)
	if err != nil {
		return 0, err
	}
	return reply.int64(), reply.finish()
}
