@echo off
rem Written by skilloci at each pull. Starts skilloci for a harness, whatever its PATH is.
setlocal
rem {recorded}
if not defined recorded_binary goto node
if not exist "%recorded_binary%" goto node
"%recorded_binary%" %*
exit /b %errorlevel%
:node
if not exist "%recorded_node%" set "recorded_node=node"
if not exist "%recorded_cli%" set "recorded_cli=%~dp0launcher.cjs"
"%recorded_node%" "%recorded_cli%" %*
exit /b %errorlevel%
