Option Explicit

Private Sub Workbook_Open()
    BayesRegisterHelp
End Sub
