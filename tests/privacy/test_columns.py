"""All names and numbers here are made up."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from stagebook.params.schema import Columns
from stagebook.privacy.columns import find_private
from stagebook.privacy.reasons import REASONS
from stagebook.table import kinds_of, read_table

PRIVATE = {
    "names": """
        孙立新|周小梅|吴文斌; 张三|李四|王五; 黄磊|周迅|胡歌; 林志玲|蕭敬騰|鄧紫棋; 欧阳娜娜|司马懿|诸葛亮
        张先生|李女士|王小姐
        小王|老李|小张; 张*|李**|王*明; 建国|秀英|志强; 王 伟|李 娜; 销售部-王伟|市场部-李娜
        线上|门店|电话|自助|其他|王建国
        田中太郎|佐藤花子; 김민수|이서연; Иванов Иван|Петрова Анна; Zhang Wei|Li Na; zhangwei|lina|wangfang
        Meyer, Anna|Okafor, Ben; ANNA MEYER|BEN OKAFOR; Dr. Okafor|Dr. Qureshi; A. Meyer|B. Okafor|C. Ito
        Alice|Bob|Charlie; Meyer|Okafor|Rossi; José García|Jürgen Müller; jsmith|mjones; anna.meyer|ben.okafor
        Online|Store|Phone|Web|Fax|Mail|Partner|Fair|Referral|Anna Meyer; 姓名: 甲|乙; 城市: 孙立新|周小梅|吴文斌
        team: 孙立新团队|赵敏团队; 渠道: 官网|门店|由王建国推荐; 心内科孙立新|呼吸科周小梅; 欧阳慧敏医疗组|其他
        channel: Branch|Online|Referred by Anna Meyer; Anna Meyer's old clients|Other; walk in|sent by anna meyer
        lender: Wells Fargo|HSBC|Barclays|Anna Meyer; lender: Meyer|Okafor|Rossi; 单位: 工商银行|市税务局|王建国
        employer: Anna Meyer|Ben Okafor; John Lewis|Online; 疾病: 孙立新|周小梅|吴文斌""",
    "phones": """
        (415) 555-1234|(415) 555-2000; 010-62345678|021-54321987; 06 12 34 56 78|07 98 76 54 32; 138****1234|none
        020 7946 0958|0161 496 0123; +44 20 7946 0958|none; 13800138000|13900139000; tel: 55512|55513""",
    "emails": "a@example.org|none|other|unknown",
    "addresses": """
        12 Main St|450 Oak Avenue; Hauptstraße 5, 10115 Berlin|Ringweg 3; 北京市朝阳区建国路88号|无
        阳光花园3栋502|无""",
    "accounts": """
        110101199003071234|无; E12345678|G87654321; 123-45-6789|none; GB29 NWBK 6016 1331 9268 19|none
        4111 1111 1111 1111|none; 00001234|00001235""",
    "plates": "京A12345|沪B6C789; AB12 CDE|XY65 ZZT",
    "devices": "192.168.1.10|10.0.0.12",
    "handles": "@bluefox|@k3v; username: zyx99|qwop",
    "secrets": "tk_Zx81madeUp2Qq77abc",
    "people": "patient_id: 1|2|3|4; 经纪人: 甲|乙|丙; agent: Zyx|Qwop|Blorf",
    "births": "出生日期: 1985年3月|1990年4月",
}
PUBLIC = """
    上海|成都|武汉|长沙|金华; 高雄|台北|花蓮; 江苏|江西|吉林; 高|中|低; 高级|中级|初级; 金卡|银卡|普卡; 华为|小米|苹果
    周一|周二
    金融|教育|房地产|文化; 晴|多云|小雨|小雪; 销售经理|项目经理|高级经理; 高清|标清|超清; 1号线|10号线; 高血压|糖尿病
    Ford|Honda|Toyota; Bluebird|Kestrel|Osprey; Wuhan|Hefei|Suzhou; Georgia|Virginia|Florida; April|May|June
    Jordan|Chad|Georgia; Adelie|Gentoo|Chinstrap; Brown|Black|White; San Jose|Santa Clara|St. Louis
    2 Wheel Drive|4 Wheel Drive
    0-9999|10000-24999|25000-49999; 1990-1995|1996-2000; 2024-01|2024-02; 008.45|250.01|V58.61; 02134|94110
    version: 10.0.19.1|10.0.22.3; zip: 100085|200120; sku: SKU-102938|SKU-564738; store_id: 1|2|3|4; phone: yes|no
    手机: 华为|苹果|三星; owner: First Owner|Second Owner; 客户: 新客户|老客户; subject: Math|English|History
    disease: Parkinson|Alzheimer|Crohn|Hodgkin; lender: Wells Fargo|Goldman Sachs|Charles Schwab; 疾病: 高热|黄疸|白喉
    employer: Morgan Stanley|Tesco|NHS|John Lewis; supplier: Meyer|Acme Ltd|Novak GmbH; 单位: 李宁公司|陈家镇政府|华为
    销售团队|研发团队|对照组; 朋友推荐|专家门诊|其他的; 张江高科技园|王府井大街|陈家镇工业区
    Paid by Credit Card|Sent to New York
    county: Adams|Jefferson|Monroe; 1849-01-01|1849-01-02"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(";")]


def reason_for(case):
    header, _, labels = case.rpartition(": ")
    name = header or "x"
    return find_private(pd.DataFrame({name: labels.split("|") * 9}), {name: "category"}).get(name)


def found_in(frame, **declared):
    return find_private(frame, kinds_of(frame), **declared)


@pytest.mark.parametrize("reason", PRIVATE)
def test_a_few_private_labels_are_found_with_their_reason(reason):
    assert {case: reason_for(case) for case in cases(PRIVATE[reason])} == dict.fromkeys(cases(PRIVATE[reason]), reason)
    assert reason in REASONS


def test_ordinary_labels_stay_public():
    assert [case for case in cases(PUBLIC) if reason_for(case)] == []


def test_numbers_and_dates_are_private_only_where_they_identify():
    random = np.random.default_rng(0)
    days = pd.Timestamp("1970-01-01") + pd.to_timedelta(random.integers(0, 9000, 60), "D")
    frame = pd.DataFrame(
        {
            "birth_date": days,
            "admitted": days,
            "birth weight": random.integers(2500, 4500, 60),
            "account": random.integers(10**7, 10**8, 60),
            "account balance": random.integers(10**7, 10**8, 60),
            "latitude": random.uniform(30, 31, 60).round(6),
            "lat": random.uniform(30, 31, 60).round(1),
            "a": random.choice([378282246310005, 4222222222222, 30569309025904], 60),
            "b": random.integers(13e9, 20e9, 60),
        }
    )
    assert found_in(frame) == {
        "birth_date": "births",
        "account": "accounts",
        "latitude": "coordinates",
        "a": "accounts",
    }


def test_what_is_one_to_one_with_people_is_private_but_their_measurements_and_cities_are_not():
    people = pd.DataFrame(
        {
            "patient_id": [71, 72, 73, 74],
            "tag": ["qx", "zr", "vv", "kp"],
            "file": [481923, 771204, 650391, 912837],
            "height": [171, 182, 165, 158],
            "from": ["上海", "成都", "武汉", "长沙"],
            "arm": ["qq", "zz", "qq", "zz"],
        }
    )
    assert found_in(pd.concat([people] * 5)) == {"patient_id": "people", "tag": "linked", "file": "linked"}
    assert found_in(people) == {"patient_id": "id"}, "in four rows any two columns match"


def test_a_things_code_hides_its_name_only_if_it_is_declared_private():
    frame = pd.DataFrame({"product_id": np.arange(100, 160), "title": [f"zq{n}x" for n in range(60)]}).loc[
        [*range(60)] * 4
    ]
    assert found_in(frame) == {"product_id": "id"}
    assert found_in(frame, private=["product_id"]) == {"product_id": "declared", "title": "linked"}
    assert found_in(frame, public=["product_id"]) == {}


def test_the_limits_and_remarks_of_a_private_number_are_private():
    frame = pd.DataFrame(
        {"account": 4_100_037.0 + 913 * np.arange(20), "account (limit or remark)": ["ask", None] * 10}
    )
    assert list(find_private(frame, dict(zip(frame, ["number", "category"], strict=True)))) == list(frame)


def test_a_column_cannot_be_both_private_and_public():
    with pytest.raises(ValidationError, match='private and public both name "Agent"'):
        Columns(private=["agent"], public=["Agent"])


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_order_of_the_rows_nor_the_format_changes_the_answer(seed, tmp_path):
    random = np.random.default_rng(seed)
    labels = [f"zq{n}x" for n in range(700)]
    frame = pd.DataFrame(
        {
            "a": [*labels * 4, *["ann@example.org"] * 200],
            "b": random.choice([13911220001, 13911220002, 18611220003], 3000),
            "c": random.choice(labels, 3000),
        }
    ).sample(frac=1, random_state=seed)
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet", index=False)
    tables = [read_table(name, root=tmp_path) for name in ("t.csv", "t.parquet")]
    answers = [found_in(frame), *(find_private(table.frame, table.kinds) for table in tables)]
    assert answers == [{"a": "emails", "b": "phones"}] * 3


def test_any_labels_get_an_answer():
    random = np.random.default_rng(0)
    pieces = [*"王小老阿·*,.()[]@-+ 09aZé\n\0", "Dr", "van", "先生", "欧阳"]
    frame = pd.DataFrame(
        {n: ["".join(random.choice(pieces, random.integers(7))) for _ in range(8)] for n in range(300)}
    )
    frame = frame.assign(lists=[[1]] * 8, empty=None)
    assert set(find_private(frame, dict.fromkeys(frame, "category")).values()) <= set(REASONS)
