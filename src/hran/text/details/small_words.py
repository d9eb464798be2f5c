"""The closed classes of words that no library lists, and the words that announce a name."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = words(
    "a an the my your his her its our their this that these those any some no each every another "
    "der die das den dem des ein eine einen einem einer eines kein keine keinen mein meine meinen "
    "meinem meiner dein deine deinen deinem deiner ihr ihre ihren ihrem ihrer ihres unser unsere "
    "unseren unserem unserer diese dieser dieses diesem diesen im am zum zur vom beim ins per pro"
)
TITLES = words("mr mrs ms mx dr prof herr herrn frau mme mlle monsieur madame sr sra señor señora")
GREETINGS = words(
    "hi hello hey hiya dear thanks thx cheers welcome bye goodbye sorry morning afternoon evening "
    "hallo danke dank liebe lieber moin servus hola gracias bonjour merci ciao"
)
CHAT = words(
    "ok okay okey k kk thx thanx thanks thnx tnx ty tysm pls plz please lol lmao rofl omg btw fyi "
    "asap idk imo tbh np brb nvm u ur r ya yah yea yeah yep yup yes nope nah hi hello hey hiya bye "
    "goodbye dear sorry oh ah aw eh uh um umm er hm hmm mm mhm ugh oops wow huh haha hahaha hehe "
    "yay gonna wanna gotta kinda sorta dunno lemme gimme cuz coz tho thru im ive dont doesnt didnt "
    "cant wont isnt arent wasnt werent hasnt havent couldnt wouldnt shouldnt thats whats youre "
    "theyre theres ain't can't won't shan't ma'am o'clock y'all sir madam miss pm etc vs ie eg "
    "ve ll re didn doesn isn aren wasn weren hasn haven couldn wouldn shouldn"  # of "didn ' t"
)
ONLINE = words("signup signin logout logon url faq faqs sms pdf wi-fi dropdown config paywall")
# A capital makes none of these a name, so a title such as "The Way We Were" keeps them as words.
ENGLISH = words(
    "i me my mine you your yours he him his she her it its we us our they them their a an the this "
    "that these those there here what which who whom whose when where why how am is are was were "
    "be been being do does did have has had can could shall should would must might not no and or "
    "but if so as than then because of to in on at by for from with without about into out up off "
    "over after before all any some each every very too also just now thank let"
)
GERMAN = DETERMINERS | words(
    "ich du er sie es wir mir mich dir dich ihnen uns euch und oder aber nicht ist sind wo wie was "
    "wann warum ja nein bitte danke hallo guten vielen mfg lg vg bzw ggf usw evtl inkl nr ca zb"
)
MINOR = words("a an the of to in on at by for and or with is")  # lower-case in Title Case
MODALS = words("will may")
SURNAMES = words("he do an so to oh no you her")  # small words, but names after a title
OPENERS = GREETINGS | words("good great sure well try call contact ask see meet open use visit")
CALENDAR = words(
    "monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays "
    "thursdays fridays saturdays sundays january february march july september october november "
    "december januar februar märz oktober dezember"  # the others are people's names too
)
ROLES = words(
    "user assistant agent customer client visitor human bot chatbot gpt chatgpt ai model system "
    "support service team operator admin staff inbound outbound incoming outgoing end live speaker "
    "guest contact requester member sales billing help desk true false kunde kundin berater"
)
# The listed names that, in lower case, are more likely to be meant as words.
EVERYDAY = MODALS | words(
    "amber angel autumn bill brandy chase crystal daisy dawn destiny diamond don drew faith frank "
    "gene grace grant guy hazel jade jasmine joy mark max melody misty penny ray rose rosemary "
    "sandy sherry sue summer ball banks bass bean beard bell berry best bird black bond booth "
    "branch bridges bright brown buck bull burns bush butcher case cherry church clay combs cook "
    "crane cross curry day downs english farmer field fields flowers fox frost fry gamble gates "
    "gay glass golden good gray green gross hall hill holder hood hope horn house hunt key king "
    "lamb lane law little long lord love marks mayo miles moon north pace page park parks pope "
    "power powers price prince read rice rich rivers rush sellers sharp short small smart snow "
    "stone strong swift wall walls ward waters weeks west white winter wise wolf wood woods young"
)
