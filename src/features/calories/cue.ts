import { cues } from "../../engine/tools/cues.ts";

/** People often name only the food, so the common ones are here. */
export const cue = cues(`
  calori*, kcal*, cal, cals, kj, protein*, carb, carbs, fat, macro, macros, nutrition*, diet, deficit, intake, food,
  meal, meals, snack*, breakfast, brekkie, brunch, lunch, dinner, supper, dessert, takeaway, takeout, leftovers,
  ate, eat, eaten, eating, overate, drank, hungry, just had, had a, had an, had #, had some, had two, had three,
  had half, had another, also had, having a, for tea, left for today, left today, my target, daily target, my goal,
  daily goal, daily limit, # a day, # per day, cutting, bulking, bowl of, bowls of, slice of, slices of, glass of,
  glasses of, cup of, cups of, plate of, piece of, pieces of, handful*, can of, bag of, bottle of, portion*,
  serving*, scoop*, spoon*, tbsp, # g, # ml, # oz, grams,

  egg, eggs, omelet*, toast, bread, bagel*, croissant*, muffin*, pancake*, waffle*, cereal, granola, muesli, oats,
  oatmeal, porridge, yogurt, yoghurt, milk, cheese*, butter, rice, pasta, spaghetti, lasagn*, noodle*, ramen, pizza,
  burger*, hamburger*, sandwich*, wrap, burrito*, taco*, kebab*, sushi, salad, soup, stew, curry, dal, roti*,
  chapati*, paneer, dosa*, idli*, biryani, chicken, turkey, beef, steak, pork, bacon, ham, sausage*, fish, salmon,
  tuna, shrimp, prawns, tofu, beans, lentil*, hummus, potato*, fries, chips, crisps, veggies, vegetables, broccoli,
  avocado, fruit, apple, apples, banana*, oranges, grapes, mango, berries, strawberries, blueberries, nuts, almonds,
  cashews, chocolate, cookie*, biscuit*, cake, brownie*, donut*, doughnut*, ice cream, candy, popcorn, coffee,
  latte, cappuccino, juice, smoothie, shake, whey, coke, soda, beer, beers, pint, pints, wine,

  comi, comido, comida, desayun*, almuerzo, almorce, cena, cene, cenado, merienda, almoco, almocei, jantar, jantei,
  cafe da manha, mange, dejeuner, diner, repas, mangiato, colazione, pranzo, kalori*, gegessen, getrunken,
  fruhstuck*, mittagessen, abendessen, eiweiß, gegeten, ontbijt, zjadl*, yedim, makan, калори*, ккал, съел*, поел*,
  выпил*, завтрак*, обед*, ужин*, белк*, कैलोरी, खाया, खाई, खाए, नाश्त*, khaya, khayi, سعر*, أكلت, 卡路里, 热量, 吃了, 喝了,
  早餐, 早饭, 午餐, 午饭, 晚餐, 晚饭, カロリー, 食べ, 朝食, 昼食, 夕食, 칼로리*, 먹었*
`);
