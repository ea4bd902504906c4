Option Explicit

' Excel saves a call to an add-in with the add-in's path, which differs from user to user.
' Nothing here runs unless the user asks for it, and nothing is saved.

' Binds the active workbook's Bayes formulas to this copy of the add-in.
Public Sub BayesRepair()
    Dim book As Workbook
    Dim sheet As Worksheet
    Dim calculationMode As Long
    Dim repointed As Long
    Dim entered As Long
    Dim refused As Long
    Dim message As String

    Set book = ActiveWorkbook
    If book Is Nothing Then
        MsgBox "Open the workbook and enable editing, then run BayesRepair again.", vbExclamation, "bayes-xl"
        Exit Sub
    End If

    calculationMode = Application.Calculation
    Application.Calculation = xlCalculationManual
    On Error GoTo failed
    repointed = RepointLinks(book)
    For Each sheet In book.Worksheets
        EnterFormulasAgain sheet, entered, refused
    Next sheet
    Application.Calculation = calculationMode

    message = "Links repointed: " & repointed & ". Formulas entered again: " & entered & "."
    If refused > 0 Then message = message & " Excel refused " & refused & ": unprotect their sheets, or enter them by hand."
    MsgBox message, vbInformation, "bayes-xl"
    Exit Sub

failed:
    message = "The repair stopped: " & Err.Description & " If a sheet is protected, unprotect it and try again."
    Application.Calculation = calculationMode
    MsgBox message, vbExclamation, "bayes-xl"
End Sub

Private Function RepointLinks(ByVal book As Workbook) As Long
    Dim links As Variant
    Dim link As Variant
    Dim repointed As Long

    links = book.LinkSources(xlExcelLinks)
    If Not IsArray(links) Then Exit Function
    For Each link In links
        If IsAnotherCopy(CStr(link)) Then
            book.ChangeLink CStr(link), ThisWorkbook.FullName, xlLinkTypeExcelLinks
            repointed = repointed + 1
        End If
    Next link
    RepointLinks = repointed
End Function

Private Function IsAnotherCopy(ByVal link As String) As Boolean
    Dim linkedName As String

    linkedName = Mid$(link, InStrRev(Replace(link, "/", "\"), "\") + 1)
    IsAnotherCopy = (LCase$(linkedName) = LCase$(ThisWorkbook.Name)) And (LCase$(link) <> LCase$(ThisWorkbook.FullName))
End Function

' All of ours, and not only those that show #NAME?: IFERROR or a stored value can hide it.
Private Sub EnterFormulasAgain(ByVal sheet As Worksheet, ByRef entered As Long, ByRef refused As Long)
    Dim formulaCells As Range
    Dim cell As Range
    Dim functionNames As Collection

    On Error Resume Next    ' SpecialCells fails if it finds nothing.
    Set formulaCells = sheet.UsedRange.SpecialCells(xlCellTypeFormulas)
    On Error GoTo 0
    If formulaCells Is Nothing Then Exit Sub

    Set functionNames = BayesFunctionNames()
    For Each cell In formulaCells.Cells
        If CallsOneOf(functionNames, cell.Formula) And StartsItsFormula(cell) Then
            If EnterAgain(cell) Then
                entered = entered + 1
            Else
                refused = refused + 1
            End If
        End If
    Next cell
End Sub

Private Function CallsOneOf(ByVal functionNames As Collection, ByVal formulaText As String) As Boolean
    Dim functionName As Variant

    For Each functionName In functionNames
        If InStr(1, formulaText, functionName & "(", vbTextCompare) > 0 Then
            CallsOneOf = True
            Exit Function
        End If
    Next functionName
End Function

Private Function StartsItsFormula(ByVal cell As Range) As Boolean
    StartsItsFormula = True
    If cell.HasArray Then StartsItsFormula = (cell.Address = cell.CurrentArray.Cells(1, 1).Address)
End Function

' The cell is an Object so that this compiles in an Excel that has no Formula2.
Private Function EnterAgain(ByVal cell As Object) As Boolean
    On Error GoTo refusedByExcel
    If cell.HasArray Then
        cell.CurrentArray.FormulaArray = WithBareNames(cell.FormulaArray)
    ElseIf CanSpill(cell) Then
        cell.Formula2 = WithBareNames(cell.Formula2)    ' Through Formula, it would stop spilling.
    Else
        cell.Formula = WithBareNames(cell.Formula)
    End If
    EnterAgain = True
    Exit Function

refusedByExcel:
    EnterAgain = False
End Function

Private Function CanSpill(ByVal cell As Object) As Boolean
    On Error GoTo olderExcel
    CanSpill = (cell.Formula2 <> "")
    Exit Function

olderExcel:
    CanSpill = False
End Function

' An Excel without the add-in marks a function that it does not know with _xludf.
Private Function WithBareNames(ByVal formulaText As String) As String
    WithBareNames = Replace(formulaText, "_xludf.", "", 1, -1, vbTextCompare)
End Function
