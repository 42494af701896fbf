"""What a header, in English or Chinese, says about its column. Each pattern reads the words that `name_words` gives."""

import re

ROLES = (
    r"patient|subject|participant|respondent|person|individual|customer|cust|client|user|member|subscriber|employee|emp"
    r"|staff|worker|student|pupil|teacher|instructor|tutor|doctor|physician"
    r"|surgeon|nurse|therapist|(?<!user )agent|broker|rep"
    r"|sales ?(?:person|man|rep)|manager|supervisor|owner|author|reviewer|rater|interviewer|judge|driver|rider|courier"
    r"|passenger|guest|host|tenant|landlord|borrower|applicant|candidate|buyer|seller|payer|payee|sender|recipient"
    r"|beneficiary|(?:card|account|policy) ?holder|assignee|reporter|cashier|clerk|technician|advis[eo]r|officer|player"
    r"|athlete|coach|donor|voter|contact|spouse|father|mother|guardian|child|household|victim|defendant"
)
CHINESE_ROLES = (
    r"(?<![法成工无军])人|[员員]|者|[师師]|客[户戶]|[顾顧]客|用[户戶]|[员員]工"
    r"|[学學]生|考生|[医醫]生|[护護]士|[经經]理|主管|主任|司[机機]"
    r"|[骑选]手|[业车户店]主|店长|家长|家属|房东|租客|乘客|旅客|客服|顾问|[买卖][家方]|[借贷付收]款方|法人|主播"
)
NUMBER = r"id|no|nr|num|number|code|key|ref|#"

PERSON = re.compile(
    rf"(^| )({ROLES})( ?(name|{NUMBER}))?( ?\d)?$|^(name|names|who)( ?\d)?$"
    rf"|ed (by|to)$|^(id|name) (of )?(the )?({ROLES})$"
    rf"|({CHINESE_ROLES})( ?id|名[称稱]?|[编編代]?[号號]|[编編代][码碼])?$"
)
"""The column says who, or else which sort of person: `owner` may hold names, or yes and no."""
NAME = re.compile(
    r"(^| )((first|last|full|given|family|middle|maiden|nick|real|fore|sur) ?name|[fl]name|(vor|nach)name|pr[eé]nom"
    r"|apellidos?)( ?\d)?$|姓名|[名签簽]字$|^[姓名]$|姓氏|氏名|[称稱]呼|[昵暱][称稱]"
)
BIRTH = re.compile(
    r"(^| )(dob|d o b|birth ?(date|day|dt)|date ?of ?birth|bday|geburtsdatum)( |$)|生日|出生(日期|年月|时间)"
)
BORN = re.compile(r"(^| )(birth|born)( |$)|出生")
"""Enough for a column of dates."""
COORDINATE = re.compile(r"(^| )(lat|latitude|lon|long|lng|longitude)$|[经經纬緯]度$")
IDENTIFIER = re.compile(r"(^| )(id|uuid|guid|identifier)( |$)|[\u3400-\u9fff]id$|[编編][号號]$")

DETAILS = {
    "emails": re.compile(r"(^| )e? ?mail( address)?( ?\d)?$|[邮郵][箱件]$"),
    "devices": re.compile(
        r"(^| )(ip|ipv[46]|mac)( ?addr(ess)?)?$|(^| )(imei|imsi|idfa|device id)$|(ip|mac) ?地址|设备(号| ?id)"
    ),
    "addresses": re.compile(r"(^| )(address|addr|adresse|anschrift|street)( line)?( ?\d)?$|[地住]址$|门牌号?$"),
    "handles": re.compile(
        r"(^| )(user ?name|login( name)?|screen ?name|handle|we ?chat"
        r"|skype|twitter|open ?id|qq)$|(微信|qq)号?$|[账帐]户名|网名"
    ),
    "secrets": re.compile(
        r"(^| )(password|passwd|pwd|secret|token|(api|access|secret) ?key|cookie|cvv|pin)( hash)?$|密[码碼钥]|令牌|口令"
    ),
    "plates": re.compile(
        r"(^| )((licen[cs]e|number) plate|plate (no|number)|registration|vin)( no| number)?$|[车車]牌|车架号"
    ),
    "accounts": re.compile(
        r"(^| )(ssn|social security|passport|iban|mrn|nhs|nino|cpf|aadhaar"
        r"|(national|tax) id|id card|licen[cs]e|account|acct?"
        rf"|(credit |bank )?card|policy|medical record)( ?({NUMBER}))?$"
        r"|(身份[证證]|[证證]件|[护護]照|[银銀]行卡|[账帐帳][户戶])([号號][码碼]?)?$"
        r"|([账帐帳卡工学學]|病[历案]|住院|门诊|社保|保单)[号號]$"
    ),
}
"""Headers of personal details. They also head flags and types, such as whether there is an e-mail address."""

THING = re.compile(
    r"(^| )(city|town|village|county|counties|state|province|region"
    r"|district|borough|neighbou?rhood|country|nation(ality)?"
    r"|continent|area|zone|location|place|site|station|airport|port|origin|dest(ination)?|island|river|lake|park|zip"
    r"|zip ?code|post(al)? ?code|fips|brand|make|manufacturer|model"
    r"|product|item|sku|article|part|drug|company|firm|carrier"
    r"|airline|bank|store|shop|branch|warehouse|plant|school|college"
    r"|university|hospital|team|club|league|department|dept"
    r"|division|species|genus|breed|variety|colou?r|type|kind|class|category|group|cluster|segment|level|grade|status"
    r"|channel|campaign|plan|course|job|occupation|industry|sector"
    r"|language|currency|month|day|year|period|version|event"
    r"|disease|illness|condition|disorder|syndrome|symptom|procedure|medication|medicine|vaccine|ward|clinic|method"
    r"|diagnosis|icd|browser|storm|hurricane|game|movie|film"
    rf"|book|song|food|question|treatment)s?( ?(name|{NUMBER}))?( ?\d+)?$"
    r"|(城市|省份?|市|[地片城]?[区區]|[区區]域|[县縣]|[国國]家?|地[点點]|籍贯"
    r"|[产產][地品]|站点?|[邮郵][编編]|品牌|[厂廠][商家]|[车車][型系]|型[号號]"
    r"|商品|物料|货品|药品|公司|[银銀]行|[门門]店|店[铺鋪]|[仓倉][库庫]|[学學]校"
    r"|[医醫]院|部[门門]|科室|品[种種类]|[颜顏]色|[类類][型别別目]?"
    r"|疾病|病[种種名症]|症[状狀]|[药藥][材物名]|用[药藥]|[术術]式|民族|方[式法]"
    r"|等[级級]|[状狀][态態]|渠道|[课課]程|[职職岗][位业業]|行[业業]|版本|[诊診][断斷]|小区|商圈|板块|楼盘)"
    r"( ?id|名[称稱字]?|[编編代][号號码碼])?$"
)
"""The column names places, products or classes, which are often called after people, or numbered like accounts."""
PARTY = re.compile(
    r"(^| )(lender|creditor|employer|insurer|underwriter|issuer|servicer|supplier|vendor|merchant|retailer|dealer"
    r"|provider|contractor|publisher|sponsor|funder|investor|auditor|agency|institution|organi[sz]ation)s?( ?name)?$"
    r"|([单單]位|[机機][构構]|企[业業]|[雇僱]主|(供[应應货貨]|[经經][销銷]|承包|服[务務])商|商[户戶家]|[资資]方)(名[称稱]?)?$"
)
"""The column names firms as a rule, but a lender or an employer can be a person."""
