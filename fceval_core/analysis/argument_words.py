"""Words that tell what an argument holds, in English and in some other widely used languages.

They are written in small letters and without accents. No list can be whole, so `free_text` also looks at the values.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# One of these anywhere in a name means that the value must be exact.
EXACT = _words("""
    id ids uuid guid identifier key token secret password pin code codes sku isbn iban vin ref reference number num no
    nr version hash handle slug amount price cost total sum fee balance budget quantity qty count rate percent currency
    unit units date dates day month year time datetime timestamp when deadline due since until start end duration
    period timezone schedule cron phone tel telephone mobile fax url uri link href website domain host ip mac wallet
    path filename folder directory command cmd regex pattern expression formula format type kind mode level priority
    category enum language lang locale name username zip postcode coordinates cc bcc
    dose dosage
    codigo numero clave importe monto precio cantidad fecha hora telefono enlace nombre tipo moneda valor preco quantia
    telefone nome identifiant montant prix quantite heure lien nom devise codice importo prezzo ora betrag preis menge
    datum zeit uhrzeit nummer telefon kennung bedrag prijs tijd kwota cena kod tarih saat tutar tanggal jumlah nomor
    номер код дата время сумма цена телефон ссылка идентификатор
""")
# These mean the same, unless a word for free text stands beside them, as in email_body or status_message.
EXACT_ALONE = _words("""
    email mail status state city country location place file account user customer order product item symbol ticker
    tag label role method action option size color colour model brand data
    to from recipient sender correo estado ciudad courriel statut ville
""")
# Found inside longer words too: German joins its nouns, and Chinese and Japanese have no spaces.
EXACT_PARTS = _words("""
    nummer datum betrag uhrzeit kennung telefon 编号 号码 代码 金额 价格 数量 日期 时间 电话 邮箱 链接 类型 状态 名称
    番号 コード 金額 価格 日付 日時 時刻 電話 번호 코드 금액 날짜 시간
""")
# Free text whose wording seldom matters.
REMARKS = _words("""
    q topic
    query search question subject reason note notes comment comments remark remarks summary explanation justification
    rationale memo feedback thought reasoning consulta busqueda pregunta asunto motivo razon nota notas comentario
    resumen assunto observacao pergunta requete recherche sujet raison motif remarque commentaire oggetto commento
    suchanfrage anfrage frage betreff grund begrundung notiz kommentar bemerkung zusammenfassung reden opmerking
    запрос причина комментарий тема заметка 查询 原因 理由 备注 主题 摘要 件名 備考 メモ 사유 메모
""")
# Free text that someone or something acts on.
MESSAGES = _words("""
    body message msg text content description details instructions instruction prompt answer reply response complaint
    symptoms issue problem agenda purpose caption requests
    cuerpo mensaje texto contenido descripcion corpo mensagem conteudo descricao corps texte contenu messaggio testo
    descrizione nachricht inhalt beschreibung bericht сообщение текст описание 内容 正文 消息 描述 本文 메시지 내용
""")
# The title of something that a tool makes is free text. That of something which exists, such as a film, is its name.
TITLES = _words("title headline titulo titre titel titolo заголовок 标题 タイトル 제목")
MAKING = _words("create add new schedule open post draft file submit write crear creer erstellen")
ADDRESSES = _words("address direccion endereco adresse indirizzo anschrift lieferadresse adres адрес 地址 住所 주소")
# In a short value, one of these makes it a date, a time or an amount, though it be written in words.
DATES_AND_AMOUNTS = _words("""
    monday tuesday wednesday thursday friday saturday sunday january february march april june july august september
    october november december today tomorrow yesterday tonight noon midnight morning afternoon evening pm clock week
    weeks month months year years day days hour hours minutes dollar dollars euro euros pounds cents usd eur gbp percent
    hundred thousand million lunes martes miercoles jueves viernes sabado domingo manana hoy ayer semana mes dolares
    lundi mardi mercredi jeudi vendredi samedi dimanche demain hier semaine mois heures montag dienstag mittwoch
    donnerstag freitag samstag sonntag morgen heute gestern woche monat uhr amanha hoje feira domani oggi settimana
    завтра сегодня вчера рублей
""")
DATES_AND_AMOUNTS_UNSPACED = "〇二三四五六七八九十百千万年月日号点時时周週元円"
_COUNTING = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
# Each with the figure that it stands for.
NUMBERS = {
    **{word: str(number) for number, word in enumerate(_COUNTING.split())},
    **{word: str(tens * 10) for tens, word in enumerate(_TENS.split(), start=2)},
    **{"half": "1/2", "quarter": "1/4", "once": "1", "twice": "2", "dozen": "12"},
}
# Two texts that share only these have nothing in common.
FILLERS = _words("a an the of to for in on at by with from and or is are was were be it its this that my your our")
