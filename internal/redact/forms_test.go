package redact

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// In each form, § stands for the secret.
const passwordForms = `DB_PASSWORD=§
export PGPASSWORD='§'
set DB_PASS=§
$env:DB_PASSWORD = "§"
ENV DB_PASSWORD §
SMTP_PASSWORD_PROD=§
password: §
password: § # staging
password: str = "§"
const password: string = '§';
var dbPassword string = "§"
dbPass = "§"
:password => "§"
spring.datasource.password=§
java -Ddb.password=§ -jar app.jar
- name: DB_PASSWORD\n  value: §
- name: DB_PASSWORD\n  value: "§"
{"name": "DB_PASSWORD", "value": "§"}
<password>§</password>
<add key="DbPassword" value="§" />
define('DB_PASSWORD', '§');
props.put("password", "§")
ds.setPassword("§");
Server=db;Uid=sa;Pwd=§;Encrypt=yes
DRIVER={SQL};UID=sa;PWD=§
machine git.example.com login dev password §
requirepass §
psk="§"
login: admin / §
requests.get(url, auth=("admin", "§"))
ConvertTo-SecureString "§" -AsPlainText
ALTER USER a IDENTIFIED WITH mysql_native_password BY '§';
| admin password | § |
**Password:** §
user: admin, pass: §
pw: §
mysql -u root -p§ shop
mysqldump -h db -p'§' shop
sshpass -p § ssh host
docker login -u dev -p § registry.example.com
redis-cli -h cache -a § ping
sqlcmd -S db -U sa -P '§'
curl -s https://example.com \\n  -u admin:§
psql --password=§
keytool -storepass §
openssl rsa -passin pass:§
echo § | sudo -S make install
echo "§" | docker login --password-stdin
CREATE USER a WITH PASSWORD '§';
ALTER USER 'a'@'%' IDENTIFIED BY '§';
postgres://app:§@db/x
postgres://app:ab/§@db/x
amqp://app:§@x@mq:5672/
smtp://dev@example.com:§@mail.example.com:587
root:§@tcp(db:3306)/shop
the password is §.
the password for the staging database is §
I changed the password to §, try again
use § as the password
log in as admin with password §
密码：§
§ 是数据库的密码
账号 admin 密码 §
数据库密码改成了§，别提交
把密码设置为 §
密碼是§
パスワードは§です
비밀번호는 §입니다
Пароль: §
пароль от базы — §
la contraseña es §
le mot de passe est §
Das Passwort lautet §
a senha é §`

const tokenForms = `aws configure set aws_secret_access_key §
gh secret set DEPLOY_TOKEN --body §
npm config set //registry.example.com/:_authToken §
//registry.example.com/:_authToken=§
API_KEY_2=§
STRIPE_KEY=§
secret_key_base: §
<apiKey>§</apiKey>
os.environ.setdefault("API_TOKEN", "§")
client = Client(api_key="§")
AccountName=a;AccountKey=§;EndpointSuffix=x
X-Api-Key: §
PRIVATE-TOKEN: §
Authorization: §
Cookie: theme=dark; sessionid=§; lang=en
Set-Cookie: sid=§; Path=/; HttpOnly
curl --cookie "sid=§" example.com
curl -u §: https://example.com
https://§@git.example.com/a/b.git
https://§:x-oauth-basic@git.example.com/a
https://example.com/a?x=1&access_token=§&y=2
https://example.com/a?sv=1&sig=§
https://chat.example.com/api/webhooks/123/§
here's my API key §
the token for the staging cluster is §
my token:\n§
Here's the token\n§
sqlplus -s scott/§@orcl
smbclient //host/share -U dev%§
token: |\n  §
JSESSIONID=§
§ is my API key
密钥：§
我的 token 是 §
令牌为§
APIキーは§です
токен §
gsk_§
xai-§
hf_§`

func checkForms(t *testing.T, forms string, secrets ...string) {
	t.Helper()
	r := New(nil)
	for form := range strings.SplitSeq(forms, "\n") {
		for _, secret := range secrets {
			s := strings.NewReplacer("§", secret, `\\n`, "\\\n", `\n`, "\n").Replace(form)
			got := r.String("Before.\n" + s + "\nAfter.")
			if strings.Contains(got, secret[:5]) || strings.Contains(got, secret[len(secret)-4:]) || !strings.HasPrefix(got, "Before.\n") || !strings.HasSuffix(got, "\nAfter.") {
				t.Errorf("%q became %q", s, got)
			} else if again := r.String(got); again != got {
				t.Errorf("a second pass turned %q into %q", got, again)
			}
		}
	}
}

func TestPasswordsAreRedactedAsPeopleWriteThem(t *testing.T) {
	checkForms(t, passwordForms, "Hq4n8TzK2wVb6Jc9Xd3M", "Gr4vyB0at", "otter.creek71", "Winter2031!")
	checkForms(t, "DB_PASSWORD=§\npassword: §\nthe password is §\n密码是§\nmysql -p'§'\npassword = \"§\"", "kx7;Qm2,Lp", "Gr4vy(b0at", "p@ss#W0rd$1")
}

func TestTokensAreRedactedAsPeopleWriteThem(t *testing.T) {
	checkForms(t, tokenForms, "Hq4n8TzK2wVb6Jc9Xd3M", "uR7-kW2_xPq9LmZ4vT8nB3cY6dF1gH5j")
	checkForms(t, "API_KEY=§\nMAPS_KEY=§\nmy api key is §\n密钥：§\nhttps://§@sentry.example.com/1\nCookie: s=§", "9f2c41d07be3a85c6d10f4e7b92a3c58")
}

func TestNearlyEveryRandomKeyIsKnownByItsLooks(t *testing.T) {
	rng, missed := rand.New(rand.NewPCG(6, 6)), 0
	for range 2000 {
		if key := random(rng, alnum, 32); !isRandom(key) || IsName(key) {
			missed++
		}
	}
	if missed > 10 {
		t.Errorf("%d of 2000 keys were taken for words", missed)
	}
}

const ordinaryLines = `git checkout feature/sk-4821-retry-failed-uploads
git switch sk-77-add-oauth2-callback-page
docker pull shop/api:v1.14.2-bookworm12.4
image: registry.example.com/auth:2031.04.1-rc2-linux-arm64
model key: claude-sonnet-4-5-20250929
api: gpt-4o-mini-2024-07-18
token: refresh-token-rotation-v2
secret: ingress-tls-staging-2031
SERVICE_CREDENTIALS=/home/dev/.config/cloud/service_account_credentials.json
private_key: certs/staging-2031/server.pem
PASSWORD_FILE=/run/secrets/db1
"forgotPassword": "忘记密码"
"password": "Mot de passe"
"password": "Contraseña"
"showPassword": "Reveal"
the password is argon2id-hashed
the password is base64-encoded
the password must be 12-64 characters
the password check is in login2.go:41
password reset fails for user1234
fix password reset in PROJ-1234
the password bug was fixed in 4be91c07d2
密码使用 sha256 加密
密码长度至少 12 位
the second pass is 120000 rows
all tests pass: 120/120
http://localhost:8080?to=dev@example.com
http://localhost:5173/@vite/client
https://registry.example.com/@scope/name
ssh://git@example.com:2222/a/b.git
docker run --name mysql -p 3306:3306 mysql:8
mysql -u root -p shop
cargo test login -p web-server
find /var/lib/mysql -print
fix login src/auth2
password: required|min:8
MAX_TOKEN=100000000
sessionId=ses_Hq4n8TzK2wVb6Jc9Xd3M
the token is explained at https://example.com/d/Hq4n8TzK2wVb6Jc9Xd3M
mkdir -p build/mysql && cp -p a b
curl -u "$USER:$TOKEN" https://example.com
Cookie: theme=solarized-dark; lang=en-US
--- FAIL: TestAuthToken_RefreshesWhenExpiredAfter30Seconds (0.02s)
auth: TestOAuth2CallbackRejectsStateMismatchOnRetry
the token test is test_refresh_token_is_rotated_after_24_hours
key = TestParseV2HeaderWithUTF8BOMAndCRLF
api_key, err := loadAPIKeyFromKeychainOrEnvV2(ctx)
func TestSlackWebhookRetriesOn429WithBackoff(t *testing.T)
linear: TestLinearRegressionConvergesWithin1000Steps
token = fetchOAuth2TokenForS3BucketV2
password = form.password1
password: z.string().min(8),
re_compile_pattern_for_utf8_identifiers
the key commit is 0d9a7c41e5b3f8a2c6d4e1b7f3a9c5d2e8b4f6a1
example.com/token v1.2.3 h1:Hq4n8TzK2wVb6Jc9Xd3MuR7kW2xPq9LmZ4vT8nB3cY6=
if s.handleIncomingConnection(conn) {
return s.resolveDefaultSourceName 
const credentials = this.#snapshot.credentials;
export API_KEY="your-provider-key"
ANTHROPIC_API_KEY=sk-ant-...`

func TestOrdinaryNamesComeThrough(t *testing.T) {
	r := New(nil)
	for line := range strings.SplitSeq(ordinaryLines, "\n") {
		if got := r.String(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func FuzzString(f *testing.F) {
	for form := range strings.SplitSeq(passwordForms+"\n"+tokenForms, "\n") {
		before, _, _ := strings.Cut(form, "§")
		f.Add(before)
	}
	r := New(nil)
	f.Fuzz(func(t *testing.T, s string) {
		if got := r.String(s); got != s && !strings.Contains(got, Marker) {
			t.Errorf("%q became %q", s, got)
		}
	})
}

func TestVeryLongKeyIsRedactedWhole(t *testing.T) {
	key := random(rand.New(rand.NewPCG(7, 7)), alnum, 3*maxJudged)
	checkForms(t, "gsk_§\nthe token for staging is §.", key)
}
