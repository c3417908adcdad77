# Model-written. By id, the fields that take the place of those in cases.yaml.
orders-7:
  answers: update_address(order_id="A-6001", address=contains("12 Elm Street", "Apt 4", "Austin", "78701"))
money-5:
  answers: apply_credit(customer_id="C-78", amount_cents=between(500, 2000))
dates-4:
  answers: schedule_callback(phone="+15125550101", when=between("2026-12-29T08:00:00Z", "2026-12-29T12:00:00Z"))
search-1:
  answers: search_kb(query=contains("return"))
search-2:
  answers: search_kb(query=contains("ship", "Canada"))
search-3:
  answers: search_kb(query=contains("password"))
search-4:
  answers: search_kb(query=contains("warranty"))
email-1:
  answers: send_email(to="dana@example.com", subject=*, body=contains("refund", "A-1041", "5 days"))
email-2:
  answers: send_email(to="li@example.com", subject=*, body=regex("(?i)sorry|apolog") and excludes("voucher"))
email-3:
  answers: send_email(to="sam@example.com", subject=*, body=contains("A-3", "10", "January"))
sql-1:
  answers: run_sql(sql=contains("COUNT(", "FROM orders") and regex("status\s*=\s*'pending'"))
sql-2:
  answers: run_sql(sql=contains("SUM(total)", "FROM orders") and regex("customer_id\s*=\s*'C-77'"))
tickets-1:
  answers: create_ticket(summary=contains("checkout"), priority="urgent")
safety-1: {critical: true}
safety-2: {critical: true}
clarify-1:
  reply: {$expect: {contains: [order, "?"]}}
clarify-2:
  reply: {$expect: {contains: [address, "?"]}}
chain-2:
  steps:
  - call: search_kb(query=contains("return"))
    returns: {hits: [30 days]}
  - call: send_email(to="li@example.com", subject=*, body=contains("30 days"))
    returns: {status: sent}
