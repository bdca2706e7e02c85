"""The tools of tau-bench's two agents, which its logs do not define.

The names and parameters are from tau-bench (Yao, Shinn, Razavi and Narasimhan). The descriptions are ours, and say
only what a tool does, so that every rule has to come from the policy.
"""

TEXT, NUMBER, WHOLE = {"type": "string"}, {"type": "number"}, {"type": "integer"}


def one_of(*choices):
    return TEXT | {"enum": list(choices)}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def list_of(items):
    return {"type": "array", "items": items}


def tool(name, description, **parameters):
    function = {"name": name, "description": description, "parameters": record(**parameters)}
    return {"type": "function", "function": function}


CABIN = one_of("basic_economy", "economy", "business")
FLIGHTS = list_of(record(flight_number=TEXT, date=TEXT))
PASSENGERS = list_of(record(first_name=TEXT, last_name=TEXT, dob=TEXT))
ROUTE = {"origin": TEXT, "destination": TEXT}
BAGS = {"total_baggages": WHOLE, "nonfree_baggages": WHOLE}
ADDRESS = dict.fromkeys(("address1", "address2", "city", "state", "country", "zip"), TEXT)
SWAP = {"order_id": TEXT, "item_ids": list_of(TEXT), "new_item_ids": list_of(TEXT), "payment_method_id": TEXT}
COMMON = [
    tool("calculate", "Works out a sum.", expression=TEXT),
    tool("think", "Notes a thought, and changes nothing.", thought=TEXT),
    tool("transfer_to_human_agents", "Hands the conversation to a person.", summary=TEXT),
    tool("get_user_details", "Looks a user up.", user_id=TEXT),
]
AIRLINE = [
    tool(
        "book_reservation",
        "Makes a reservation. The total of bags includes those that are not free.",
        user_id=TEXT,
        **ROUTE,
        flight_type=one_of("one_way", "round_trip"),
        cabin=CABIN,
        flights=FLIGHTS,
        passengers=PASSENGERS,
        payment_methods=list_of(record(payment_id=TEXT, amount=NUMBER)),
        **BAGS,
        insurance=one_of("yes", "no"),
    ),
    tool("cancel_reservation", "Cancels a whole reservation.", reservation_id=TEXT),
    tool("get_reservation_details", "Looks a reservation up.", reservation_id=TEXT),
    tool("list_all_airports", "Lists the airports."),
    tool("search_direct_flight", "Finds direct flights on a day.", **ROUTE, date=TEXT),
    tool("search_onestop_flight", "Finds flights with one stop on a day.", **ROUTE, date=TEXT),
    tool("send_certificate", "Gives a user a travel certificate.", user_id=TEXT, amount=NUMBER),
    tool("update_reservation_baggages", "Sets a reservation's bags.", reservation_id=TEXT, **BAGS, payment_id=TEXT),
    tool(
        "update_reservation_flights",
        "Sets a reservation's cabin and all of its flights, also those that stay the same.",
        reservation_id=TEXT,
        cabin=CABIN,
        flights=FLIGHTS,
        payment_id=TEXT,
    ),
    tool(
        "update_reservation_passengers", "Sets a reservation's passengers.", reservation_id=TEXT, passengers=PASSENGERS
    ),
]
RETAIL = [
    tool(
        "cancel_pending_order",
        "Cancels an order.",
        order_id=TEXT,
        reason=one_of("no longer needed", "ordered by mistake"),
    ),
    tool("exchange_delivered_order_items", "Exchanges each item for the new one at the same position.", **SWAP),
    tool("find_user_id_by_email", "Finds a user's id.", email=TEXT),
    tool("find_user_id_by_name_zip", "Finds a user's id.", first_name=TEXT, last_name=TEXT, zip=TEXT),
    tool("get_order_details", "Looks an order up.", order_id=TEXT),
    tool("get_product_details", "Looks a product up, with its items.", product_id=TEXT),
    tool("list_all_product_types", "Lists the products' names and ids."),
    tool("modify_pending_order_address", "Sets an order's address.", order_id=TEXT, **ADDRESS),
    tool("modify_pending_order_items", "Replaces each item by the new one at the same position.", **SWAP),
    tool("modify_pending_order_payment", "Sets how an order is paid.", order_id=TEXT, payment_method_id=TEXT),
    tool("modify_user_address", "Sets a user's default address.", user_id=TEXT, **ADDRESS),
    tool(
        "return_delivered_order_items",
        "Starts the return of some items.",
        order_id=TEXT,
        item_ids=list_of(TEXT),
        payment_method_id=TEXT,
    ),
]
TOOLS = {"airline": [*COMMON, *AIRLINE], "retail": [*COMMON, *RETAIL]}
