<#
.SYNOPSIS
Installs the skilloci binary on Windows. Nothing that it downloads runs before it has been checked.
.DESCRIPTION
Give -From and one proof: -Sha256, -Key, or -Identity with -Issuer. The last two need cosign 3.
#>
[CmdletBinding()]
param(
  # The URL or the folder that holds a release's files.
  [string]$From,
  # Where skilloci.exe goes. Default: %LOCALAPPDATA%\Programs\skilloci.
  [string]$To,
  # The checksum of the release's SHA256SUMS file.
  [string]$Sha256,
  # The public key that signed that file.
  [string]$Key,
  # Who signed that file.
  [string]$Identity,
  [string]$Issuer,
  # For a private Sigstore.
  [string]$TrustedRoot
)
$ErrorActionPreference = 'Stop'
# The progress bar makes a download many times slower in Windows PowerShell.
$ProgressPreference = 'SilentlyContinue'

# The exit codes are skilloci's: 2 for input, 3 for a file that is not to be trusted, 6 for a download.
function Stop-Install($Code, $Message, $Next) {
  [Console]::Error.WriteLine("error: $Message`nnext: $Next")
  exit $Code
}

function Get-ReleaseFile($Name) {
  $path = Join-Path $stage $Name
  try {
    if ($From -match '^https?://') { Invoke-WebRequest -UseBasicParsing -Uri "$($From.TrimEnd('/'))/$Name" -OutFile $path }
    else { Copy-Item -LiteralPath (Join-Path $From $Name) -Destination $path }
  } catch {
    Stop-Install 6 "$Name could not be fetched: $($_.Exception.Message)" 'Check -From, and your network.'
  }
  $path
}

function Get-Checksum($Path) {
  (Get-FileHash -Algorithm SHA256 -LiteralPath $Path).Hash
}

function Test-List($List) {
  if ($Sha256) { return (Get-Checksum $List) -eq ($Sha256 -replace '^sha256:') }
  $bundle = Get-ReleaseFile 'SHA256SUMS.sigstore.json'
  if ($Key) {
    # A key needs nothing of Sigstore, so cosign is given a root that names no service.
    $TrustedRoot = Join-Path $stage 'root.json'
    [IO.File]::WriteAllText($TrustedRoot, '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}')
    $signer = '--key', $Key, '--insecure-ignore-tlog'
  } else {
    $signer = '--certificate-identity', $Identity, '--certificate-oidc-issuer', $Issuer
  }
  if ($TrustedRoot) { $signer += '--trusted-root', $TrustedRoot }
  # Windows PowerShell takes any line on a program's standard error for a failure.
  $ErrorActionPreference = 'Continue'
  # A cosign that cannot start must not pass on the strength of an earlier program's exit code.
  $global:LASTEXITCODE = 1
  $said = cosign verify-blob @signer --bundle $bundle $List 2>&1
  if ($global:LASTEXITCODE -eq 0) { return $true }
  [Console]::Error.WriteLine($said -join "`n")
  $false
}

function Get-Version($Program) {
  try { $version = & $Program --version } catch { return }
  if ($global:LASTEXITCODE -eq 0) { $version }
}

# Windows lets a running program be renamed, but not replaced or deleted.
function Set-Program($New, $Path) {
  $aside = "$Path.$([guid]::NewGuid()).old"
  if ([IO.File]::Exists($Path)) { [IO.File]::Move($Path, $aside) }
  try { [IO.File]::Move($New, $Path) } catch {
    if ([IO.File]::Exists($aside)) { [IO.File]::Move($aside, $Path) }
    throw
  }
  Get-ChildItem -LiteralPath $To | Where-Object Name -Match '^skilloci\.exe\.[0-9a-f-]{36}\.old$' |
    Remove-Item -ErrorAction SilentlyContinue
}

if (-not $From) { Stop-Install 2 'No release was named' 'Give -From the URL or the folder that holds its files.' }
if (@($Sha256, $Key, $Identity | Where-Object { $_ }).Count -ne 1 -or [bool]$Identity -ne [bool]$Issuer) {
  Stop-Install 2 'Exactly one proof is needed' 'Give -Sha256, -Key, or -Identity with -Issuer.'
}
if (-not $Sha256 -and -not (Get-Command cosign -ErrorAction SilentlyContinue)) {
  Stop-Install 2 'cosign is not on PATH' 'Install cosign 3, or use -Sha256.'
}
# A 32-bit PowerShell finds the machine's own processor in the first.
$processor = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
$file = @{ AMD64 = 'skilloci-windows-x64.exe'; ARM64 = 'skilloci-windows-arm64.exe' }["$processor"]
if (-not $file) { Stop-Install 2 'This script is for 64-bit Windows' 'Use install.sh on Linux and macOS, else the npm package.' }

if (-not $To) { $To = Join-Path $env:LOCALAPPDATA 'Programs\skilloci' }
$To = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($To)
$program = Join-Path $To 'skilloci.exe'
$stage = Join-Path $To ".skilloci.$([guid]::NewGuid())"
try { $null = [IO.Directory]::CreateDirectory($stage) } catch {
  Stop-Install 2 "$To cannot be written" 'Choose another place with -To.'
}

try {
  $list = Get-ReleaseFile 'SHA256SUMS'
  if (-not (Test-List $list)) {
    Stop-Install 3 'SHA256SUMS does not match your proof' 'Nothing was installed. Check that the proof is for this release.'
  }
  $lines = @([IO.File]::ReadAllLines($list) -cmatch "^[0-9a-f]{64}  $([regex]::Escape($file))$")
  if ($lines.Count -ne 1) {
    Stop-Install 3 "SHA256SUMS does not list $file" 'Nothing was installed. Use the npm package on this machine.'
  }
  $new = Get-ReleaseFile $file
  if ((Get-Checksum $new) -ne $lines[0].Substring(0, 64)) {
    Stop-Install 3 "$file does not match its checksum" 'Nothing was installed. Tell whoever serves the release.'
  }
  # PowerShell on Linux, where this script is tested, starts only an executable file.
  if ([Environment]::OSVersion.Platform -eq 'Unix') { chmod 755 $new }
  $version = Get-Version $new
  if (-not $version) { Stop-Install 2 "$file does not start on this machine" 'Nothing was installed. Use the npm package.' }
  Set-Program $new $program
} finally {
  Remove-Item -LiteralPath $stage -Recurse -Force -ErrorAction SilentlyContinue
}

"Installed skilloci $version as $program"
if ((Get-Command skilloci -ErrorAction SilentlyContinue).Source -ne $program) { "next: Put $To first on your Path." }
