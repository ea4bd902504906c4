Option Explicit
Option Private Module

' Reaches Python through xlwings' DLL and COM server.
' "bayes-xl install" copies the DLLs under these names, and saves the two settings read below.

#If Win64 Then
Private Const DLL_NAME As String = "bayesxl64.dll"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "bayesxl64.dll" (ByRef result As Variant, ByVal launchLine As String, ByVal mode As Long) As Long
#Else
Private Const DLL_NAME As String = "bayesxl32.dll"
Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "bayesxl32.dll" (ByRef result As Variant, ByVal launchLine As String, ByVal mode As Long) As Long
#End If
Private Declare PtrSafe Function LoadLibraryA Lib "kernel32" (ByVal dllPath As String) As LongPtr

Private Const START_IF_NEEDED As Long = 1
Private Const SECONDS_BETWEEN_STARTS As Long = 10
Private Const NO_SERVER As Long = 1000

Private savedLaunchLine As String
Private failedAt As Date
Private lastFailure As String

Public Function BayesAskPython(ByVal functionName As String, ByVal cellValues As Variant) As Variant
    Dim server As Variant

    ' Without this pause, a broken Python would be started again for every cell.
    If Abs(Now - failedAt) * 86400 < SECONDS_BETWEEN_STARTS Then Err.Raise NO_SERVER, , lastFailure

    If savedLaunchLine = "" Then LoadDll
    ' The DLL keeps one Python for all workbooks, and starts another if that one has ended.
    If XLPyDLLActivateAuto(server, savedLaunchLine, START_IF_NEEDED) <> 0 Then Fail CStr(server)
    ' The brackets pass values and not references, as the wrappers of xlwings do.
    BayesAskPython = server.CallUDF("bayes_xl.udfs", (functionName), (cellValues))
End Function

Private Sub LoadDll()
    Dim dllPath As String

    ' Once it is loaded by its path, the Declare above finds it by its name.
    dllPath = GetSetting("bayes-xl", "install", "folder") & "\" & DLL_NAME
    If LoadLibraryA(dllPath) = 0 Then Fail "Cannot load " & dllPath
    savedLaunchLine = GetSetting("bayes-xl", "install", "command")
End Sub

Private Sub Fail(ByVal reason As String)
    savedLaunchLine = ""    ' Read it again next time: a new install may have changed it.
    failedAt = Now
    lastFailure = reason
    Err.Raise NO_SERVER, , reason
End Sub
