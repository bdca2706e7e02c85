"""Words that say little. They are built in, since a store of five lessons cannot tell rare words from common ones."""

STOP_WORDS = frozenset(
    """
    a about above actually after again against all already also always am an and another any anything are aren as at
    avoid back be because been before being below between both but by can cannot cant could couldn did didn do does
    doesn doing don done dont down during each either else etc even ever every everything few for from further get gets
    getting go goes going got had has hasn have haven having he her here him his how however if in instead into is isn
    it its itself just let lets like ll make makes making many may maybe me might more most much must my need needed
    needs neither never no none nor not nothing now of off ok okay on once one only onto or other others otherwise our
    out over own per please rather re really same shall she should shouldn since so some something still such sure than
    thank thanks that the their them then there these they thing things this those though through to too two under
    unless until up upon us use used uses using ve very via want wants was wasn way we well were what whatever when
    whenever where whether which while who whose why will with within without won would yes yet you your yours

    aber als auch auf aus bei bitte das dass dem den der des die dies diese diesem ein eine einem einen einer es fur
    hier ich im immer ist kein keine man mit nach nicht nie niemals noch nur oder sich sie sind statt um und vom von vor
    wenn werden wie wir wird zu zum zur
    al con de del el en esta este la las lo los nunca para pero por que se siempre sin su un una
    au aux avec ce cette dans du est et il jamais le les ne nous pas pour qui sur toujours une vous
    com da dos em na nao sempre uma
    без всегда для или как на не никогда но от по при что это

    一下 一个 一個 不是 不要 什么 什麼 使用 可以 如果 必须 必須 我们 我們 应该 應該 时候 時候 没有 沒有 然后
    这个 這個 这里 需要 帮我 幫我 して しま する です ない ます くだ ださ さい てく
    """.split()
)

# Everyday English, and words that turn up in any software project.
COMMON_WORDS = frozenset(
    """
    able accept access account across action active actual add address agent ahead allow alone along amount answer api
    app appear application apply approach area arg argument around array ask assume attempt automatic automatically
    available away bad bar base basic become begin behavior behaviour behind best better big bit block body bottom box
    branch break bring broke broken bug build built button call came care carry case catch cause certain change char
    character check child choice choose class clean clear cli click client close code collect color column come command
    comment commit common compare complete component condition config configuration configure confirm connect consider
    const contain content context continue control convert copy core correct correctly cost count cover create current
    currently custom cut data date day decide def default define definition delete depend dependency describe
    description design detail dev develop differ difference different dir direct directly directory disable display doc
    document documentation draft drop early easy edge edit effect element empty enable end enough ensure enter entire
    entry env environment error event evidence exact exactly example except exception execute exist exit expect explain
    explicit explicitly export expose extra fact fail failure fall false far fast feature feel field figure file fill
    filter final find fine finish first fit fix flag flow folder follow force form format forward found four free fresh
    front full function future general generate give given global good great group half hand handle happen hard head
    header help hide high hit hold home hook hour http https id idea identical ignore image implement implementation
    import important improve include index info information initial input insert inside install instance int interface
    internal invalid issue item job js json keep kept key kind know known label language large last late later latest
    layer lead learn least leave left length less lesson level library limit line link list little live load local
    location log logic long look loop lose lost lot low made main manager manual manually map mark match matter max mean
    meant member mention message method middle min minute miss mistake mode model modify module moment month move
    multiple name near new next nice node normal note notice null number object occur often old open operation option
    optional order original output outside package page pair param parameter parent parse part pass past path pattern
    people perform pick piece place plain plan point position possible post prefer prepare present pretty prevent
    previous print private probably problem process produce product production program project prompt proper properly
    property provide public pull push put py query question quick quite ran range rate raw reach read readme ready real
    reason receive recent record reduce refactor reference regular related relevant rely remain remember remove rename
    repeat replace reply repo report repository request require reset resolve resource response rest result return
    review right root round row rule run runtime safe said save saw say scope screen script search second section see
    seem seen select self send sent separate serve server service session set setting setup several share short show
    side sign silent silently similar simple simply single site size skip slow small solution sort source space special
    specific split src standard start state statement status stay step stop store string structure style success
    suggest summary support switch symptom system tab table tag take talk target task team tell term test text think
    third three throw time title today together tomorrow took tool top total touch traceback track treat trigger true
    try ts turn type typo ui understand unit unknown update url usage useful user usual usually valid value var variable
    various verify version view visible wait walk warn warning watch web week whole wide window word work world wrap
    write written wrong wrote year yesterday zero
    """.split()
)
