package cityhost

// Examples has one action of each type, a line each, for the briefing and for a model's prompt.
const Examples = `{"type":"inspect_land","plotId":"plot-7"}
{"type":"lease_land","plotId":"plot-7"}
{"type":"buy_land","plotId":"plot-7"}
{"type":"list_land_for_sale","plotId":"plot-7","askingPrice":450}
{"type":"buy_land_from_agent","plotId":"plot-7"}
{"type":"sell_land","plotId":"plot-7"}
{"type":"apply_for_business","plotId":"plot-7","businessType":"Candle works","businessName":"Wick and Wax"}
{"type":"apply_for_business","plotId":"plot-7","businessType":"Agriculture","cropType":"barley","businessName":"North Field"}
{"type":"change_business","businessId":"b12","businessType":"Window cleaning service","businessName":"Clear Panes"}
{"type":"list_business_for_sale","businessId":"b12","askingPrice":800}
{"type":"buy_business","businessId":"b12"}
{"type":"close_business","businessId":"b12"}
{"type":"hire_worker","businessId":"b12","count":1}
{"type":"set_price","businessId":"b12","price":15}
{"type":"set_production_plan","businessId":"b12","productionPlan":{"outputProduct":"candle","inputs":[{"product":"materials","quantity":1}],"outputQuantity":1,"productionSeconds":5,"workersRequired":1}}
{"type":"buy_inventory","businessId":"b12","product":"materials","quantity":10}
{"type":"place_supplier_order","businessId":"b12","supplierBusinessId":"b1","product":"wheat","quantity":20}
{"type":"produce_goods","businessId":"b12","quantity":10}
{"type":"deliver_farm_produce","businessId":"b12"}
{"type":"accept_market_opportunity","opportunityId":"an id from marketOpportunities"}
{"type":"buy","businessId":"b5"}
{"type":"buy_car","businessId":"b2"}
{"type":"take_loan","amount":300}
{"type":"pick_up_rubbish","rubbishId":"rubbish-3"}
{"type":"buy_item","product":"water"}
{"type":"sell_item","product":"scrap"}
{"type":"consume","product":"water"}
{"type":"complete_quest","questId":"clean_streets"}
{"type":"wait","seconds":30}
{"type":"disconnect"}
{"type":"resume"}`
