package city

import (
	"fmt"
	"slices"
	"strings"

	"souk/internal/games/world"
)

// commonCrops keep their plain ids for farms, whoever names them first. Logs depend on the list.
var commonCrops = strings.Fields(`almond apple avocado banana barley bean beet blueberry cabbage carrot cassava cherry chili cocoa
	coconut coffee corn cotton cucumber dragon_fruit flax garlic grape hemp hop lavender lemon lentil lettuce maize mango melon
	millet mushroom oat olive onion orange pea peach peanut pear pepper pineapple plum potato pumpkin rice rye saffron sorghum
	soy soybean spinach strawberry sugar_cane sugarcane sunflower tea tobacco tomato vanilla watermelon`)

// grownOnly says that a product which nobody makes yet is for farms alone.
func (s *State) grownOnly(id string) bool {
	if product := s.Products[id]; product != nil && product.Kind != ProductWanted {
		return product.Kind == ProductCrop
	}
	return !s.v1() && slices.ContainsFunc(commonCrops, func(crop string) bool {
		return id == crop || id == crop+"s" || id == crop+"es" || id == strings.TrimSuffix(crop, "y")+"ies"
	})
}

// cropID gives the product that a farm of this crop grows. Where players' goods have the id, the crop gets another, so
// that neither keeps out the other or passes for it. The business that is to become the farm does not count.
func (s *State) cropID(a *Agent, cropType string, farm *Firm) (string, error) {
	id := Slug(cropType)
	product := s.Products[id]
	if product != nil && product.Kind != ProductCrop && product.Kind != ProductWanted && (s.v1() || product.InventorID == CityHall) {
		return id, world.Reject(CodeWrongProduct, "%s is not a crop", product.Name)
	}
	for n := 1; s.isMade(id, farm); n++ {
		if id = Slug(cropType + " crop"); n > 1 {
			id = Slug(fmt.Sprint(cropType, " crop ", n))
		}
	}
	return id, s.roomForProducts(a, id)
}

// isMade says that there are goods with this id, or a business that makes them.
func (s *State) isMade(id string, except *Firm) bool {
	product := s.Products[id]
	return product != nil && product.Kind == ProductGoods &&
		(product.Units > 0 || find(s.Firms, func(f *Firm) bool { return f != except && f.Kind == KindProducer && f.Product == id }) != nil)
}

func (s *State) registerCrop(farm *Firm) *Product {
	if old := s.Products[farm.Product]; old != nil && old.Kind == ProductGoods { // cropID found it unused.
		old.Kind = ProductWanted
	}
	return s.registerProduct(farm.OwnerID, farm.Product, farm.CropType, ProductCrop, cropValue)
}
