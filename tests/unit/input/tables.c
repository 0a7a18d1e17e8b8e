/* CSV and TSV. */
#include "reading.h"

#define CSV(...) (&(struct reader_options){FORMAT_CSV, __VA_ARGS__})

static const struct reader_options csv = {.format = FORMAT_CSV};
static const struct reader_options tsv = {.format = FORMAT_TSV};

static void cells_stay_text(void **state) {
    (void)state;
    assert_reads(&csv, "a,b\r\n007, 서울 \r\n'x,\r\n''y''',\r\n1,2",
                 "2:{'a':'007','b':' 서울 '} 3:{'a':'x,\\r\\n\\'y\\'','b':''} 5:{'a':'1','b':'2'}");
    assert_reads(&tsv, "a\tb\n5' disk\t'x\ty'\n", "2:{'a':'5\\' disk','b':'x\\ty'}");
    assert_reads(&csv, "a\nx;y\nz\n", "2:{'a':'x;y'} 3:{'a':'z'}");
}

static void the_layout_is_found_as_spreadsheets_save_it(void **state) {
    (void)state;
    assert_reads(&csv, "a;b\n1,5;2,5\n", "2:{'a':'1,5','b':'2,5'}");
    assert_reads(&csv, "a,b\n1;2;3,4\n", "2:{'a':'1;2;3','b':'4'}");
    assert_reads(&csv, "sep=;\na;b\n1;2\n", "3:{'a':'1','b':'2'}");
    assert_reads(&csv, "Title\na,b\n1,2\n", "3:{'a':'1','b':'2'}");
    assert_reads(&csv, ",,\nTitle,,\n,,\na,b,\n\n1,2,\n,,\n", "6:{'a':'1','b':'2'}");
    assert_reads(&csv, "Title\nBy,me\n\na,b,c\n1,2,3\n", "5:{'a':'1','b':'2','c':'3'}");
    assert_reads(&csv, "Sales, May\na;b\n1;2\n", "3:{'a':'1','b':'2'}");
    assert_reads(&csv, "a, b\n1, 'x, y'\n", "2:{'a':'1','b':'x, y'}");
    assert_reads(&csv, ",a\nr,x\n", "2:{'':'r','a':'x'}");
    assert_reads(&csv, "a,b\r1,2\r", "2:{'a':'1','b':'2'}");
    assert_reads(&(struct reader_options){FORMAT_CSV, .delimiter = '|', .header_line = 2},
                 "x|y\na|b\n1|2\n", "3:{'a':'1','b':'2'}");
}

static void a_bad_row_is_never_taken_for_the_header(void **state) {
    (void)state;
    assert_reads(&csv, "a,b\n1,2,3\n4,5,6\n", "!2: the row has 3 cells");
    assert_reads(&csv, "a,b\n1,2\n\n3,4,5\n6,7,8\n", "2:{'a':'1','b':'2'} !4: the row has 3");
    assert_reads(&csv, "a\nKim\nLee, J\n", "2:{'a':'Kim'} !3: the row has 2 cells");
    assert_reads(&csv, "a\nKim\nPark\nLee, J\nCho, K\nAn, B\n",
                 "2:{'a':'Kim'} 3:{'a':'Park'} !4: the row has 2 cells");
}

static void a_bad_row_is_named_by_the_line_where_it_starts(void **state) {
    (void)state;
    assert_reads(&csv, "a,b\n'x\ny',1\n2,3,4\n", "2:{'a':'x\\ny','b':'1'} !4: the row has 3 cells");
    assert_reads(&csv, "a,a\n1,2\n", "!1: the header names the column 'a' twice");
    assert_reads(&csv, "a,,c\n1,2,3\n", "!2: column 2 has a value, but no name");
    assert_reads(CSV(.field_names = {"k"}), "k,v\n007,a\n,b\n",
                 "2:<007>{'k':'007','v':'a'} !3: the field 'k' is");
    assert_reads(CSV(.field_names = {"k"}), "K,v\n1,a\n", "!1: there is no column 'k'");
}

static void quotes_that_could_swallow_rows_are_doubtful(void **state) {
    (void)state;
    assert_reads(&csv, "a,b\n1,5' disk\n2,'Al' Lee\n",
                 "2:{'a':'1','b':'5\\' disk'} 3:{'a':'2','b':'Al Lee'}");
    assert_reads(&csv, "a,b\n1,'open\n2,3\n", "!2: a quote is opened and never closed");
    assert_reads(&csv, "a,b\n1,'big\n2,5' disk\n",
                 "!2: a quote that opens here is closed in the middle");
    assert_reads(CSV(.quotes = QUOTES_NONE), "a,b\n1,'big\n", "2:{'a':'1','b':'\\'big'}");
    assert_reads(&csv, "a,b\n1,'x \\'y\\''\n", "!2: a quoted cell holds \\'");
    assert_reads(CSV(.quotes = QUOTES_BACKSLASH), "a,b\n1,'x\\', \\\\'\n",
                 "2:{'a':'1','b':'x\\', \\\\'}");
    assert_reads(&csv, "a,b\n'C:\\',1\n", "2:{'a':'C:\\\\','b':'1'}");
}

static void a_delimiter_is_doubtful_if_another_fits_as_well(void **state) {
    (void)state;
    assert_reads(&csv, "a|b\n1|x,y\n", "2:{'a':'1','b':'x,y'}");
    assert_reads(&csv, "a,b,c\n1,x|y\n2,z|w\n",
                 "2:{'a':'1','b':'x|y','c':''} 3:{'a':'2','b':'z|w','c':''}");
    assert_reads(&csv, "Sales, May\nname;price\nx;1,5\ny;2,5\n",
                 "3:{'name':'x','price':'1,5'} 4:{'name':'y','price':'2,5'}");
    assert_reads(&csv, "name;price, net\nx;1,5\n", "!1: both ',' and ';' part every row alike");
    assert_reads(&csv, "a^b\n1^x\n", "!1: this is one column, unless '^' parts");
    assert_reads(&csv, "id name\n1 Kim\n", "!1: this is one column, unless ' ' parts");
    assert_reads(&csv, "full name\nKim Minji\n", "2:{'full name':'Kim Minji'}");
    assert_reads(CSV(.delimiter = DELIMITER_NONE), "a\nKim, J\n", "2:{'a':'Kim, J'}");
    assert_reads(&csv, "{'a':1,'b':2}\n{'a':3,'b':4}\n", "!1: this looks like JSON");
}

static void a_first_row_of_values_is_no_header(void **state) {
    (void)state;
    const char *const headerless[] = {"7,Kim\n8,Lee\n",
                                      "Kim,a@example.com\n",
                                      "Kim,30\nLee,4\n",
                                      "Kim,2030-01-31\nLee,2030-02-01\n",
                                      "SKU-7,pen\nSKU-12,ink\n",
                                      "cat.jpg\ndog.jpg\n",
                                      "Kim,Seoul\nLee,Seoul\n",
                                      "Kim,true\nLee,false\n",
                                      "https://example.com/a\nhttps://example.com/b\n",
                                      "Kim,$5.00\nLee,$7.50\n",
                                      "Kim,1990\nLee,1985\n",
                                      "A100,pen\nB200,ink\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(headerless); i++)
        assert_reads(&csv, headerless[i], "!1: there seems to be no header");
    assert_reads(&csv, "Region,2029,2030\nNorth,5,6\n",
                 "2:{'Region':'North','2029':'5','2030':'6'}");
    assert_reads(&csv, "Ort,Land\nWien,Tirol\n", "2:{'Ort':'Wien','Land':'Tirol'}");
    assert_reads(&csv, "col1,col2\nval1,val2\n", "2:{'col1':'val1','col2':'val2'}");
    assert_reads(CSV(.header_line = 1), "1,2\n3,4\n", "2:{'1':'3','2':'4'}");
}

static void a_title_is_left_out_only_if_it_cannot_be_the_header(void **state) {
    (void)state;
    const char *const doubtful[] = {"who,,\nKim,Seoul,gold\nLee,Busan,new\n",
                                    "name\nKim, J\nLee, K\n", "tags\nred|blue\ngreen|pink\n",
                                    "a,b\n1,2\n\nx,y,z\n3,4,5\n6,7,8\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(doubtful); i++)
        assert_reads(&csv, doubtful[i], "!1: this line is either a header");
    assert_reads(&csv, "Staff, North, May\nWho,Where\nKim,Seoul\n",
                 "!1: this line has more cells than any row");
    assert_reads(&csv, "Staff\nName,City\nKim,Seoul\n", "3:{'Name':'Kim','City':'Seoul'}");
    assert_reads(&csv, "Staff\n\nWho,Where\nKim,Seoul\n", "4:{'Who':'Kim','Where':'Seoul'}");
}

static void columns_can_be_named(void **state) {
    (void)state;
    assert_reads(CSV(.columns = "a, ,\"c,d\""), "1;2;3\n4\n",
                 "1:{'a':'1','c,d':'3'} 2:{'a':'4','c,d':''}");
    assert_reads(CSV(.columns = "a,b", .header_line = 1), "x,x\n1,2\n", "2:{'a':'1','b':'2'}");
    assert_reads(CSV(.columns = "a,b"), "x,x\n1,2\n", "!1: this looks like a header");
    assert_reads(CSV(.columns = "a", .header_line = HEADER_LINE_NONE), "a\n1,2\n",
                 "1:{'a':'a'} !2: the row has 2 cells");
}

/* What a row after these three looks like; "" if it is data. */
static void assert_odd(const char *rows, const char *expected) {
    g_autofree char *text = g_strconcat("name,id,mail,amount\nKim,1,a@example.com,10.5\n"
                                        "Lee,2,b@example.com,\"1,000\"\nCho,3,c@example.com,4\n",
                                        rows, NULL);
    g_autofree char *read = transcribe(&csv, text, 4096);
    const char *failure = strchr(read, '!');
    g_autofree char *said = g_strndup(failure ? failure : "", failure ? strcspn(failure, ",;") : 0);
    assert_string_equal(said, expected);
}

static void totals_and_notes_are_doubtful(void **state) {
    (void)state;
    const char *const totals[] = {"Total,,,7\n",
                                  "GRAND TOTAL:,3,3,7",
                                  "합계,,,7\n",
                                  ",,,1014.50\n",
                                  ",,Total,7\n",
                                  "All,,,1014.5\n\n",
                                  "North total,3,x,1014.5\nAn,4,d@example.com,1\n",
                                  "Subtotal,,,7\nAn,4,d@example.com,1\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        assert_odd(totals[i], "!5: this row looks like a total");
    const char *const notes[] = {"(3 rows)\n", "Source: sales,,,\n", "# to do, later\n",
                                 "End of the report\n", "An;4\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        assert_odd(notes[i], "!5: this row looks like a note");
    assert_odd("\xef\xbb\xbfname,id,mail,amount\n", "!5: this row looks like the header again");
    assert_reads(&csv, "id,n\n1,5\n2,6\nZusammen,11\n",
                 "2:{'id':'1','n':'5'} 3:{'id':'2','n':'6'} !4: this row looks like a total");
    assert_odd("----,--,----,---\n", "!5: this row looks like a ruled line");
    assert_odd("An,d@example.com,5\n", "!5: this row looks like part of a row");
    assert_reads(&csv, "id,a\n1,x\n\nsku,b\n7,y\n",
                 "2:{'id':'1','a':'x'} !4: this row looks like the start of another");
    assert_reads(&csv, "id,weight\n,kg\n1,5\n", "!2: this row looks like units");
}

static void rows_that_only_resemble_those_are_data(void **state) {
    (void)state;
    const char *const data[] = {"An\n",
                                "An,4\n",
                                "An,4 (old)\n",
                                "An,4,,\n",
                                "An,n/a,d@example.com,unknown\n",
                                "Total,4,d@example.com,7\n",
                                "Total Recall,4,,7\n",
                                "An,4,d@example.com,1014.5\n",
                                "An,,,1014.5\nYu,5,e@example.com,1\n",
                                "\nAn,4,d@example.com,1\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(data); i++)
        assert_odd(data[i], "");
    assert_reads(&csv, "firm,n\nBP,1\nTotal,5\nEni,2\n",
                 "2:{'firm':'BP','n':'1'} 3:{'firm':'Total','n':'5'} 4:{'firm':'Eni','n':'2'}");
}

static void odd_rows_are_kept_or_skipped_when_asked(void **state) {
    (void)state;
    const char *text = "id,n\n1,5\nTotal,5\n2,6\n";
    assert_reads(CSV(.odd_rows = ODD_ROWS_SKIPPED), text,
                 "2:{'id':'1','n':'5'} 4:{'id':'2','n':'6'}");
    assert_reads(CSV(.odd_rows = ODD_ROWS_KEPT), text,
                 "2:{'id':'1','n':'5'} 3:{'id':'Total','n':'5'} 4:{'id':'2','n':'6'}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_stay_text),
        cmocka_unit_test(the_layout_is_found_as_spreadsheets_save_it),
        cmocka_unit_test(a_bad_row_is_never_taken_for_the_header),
        cmocka_unit_test(a_bad_row_is_named_by_the_line_where_it_starts),
        cmocka_unit_test(quotes_that_could_swallow_rows_are_doubtful),
        cmocka_unit_test(a_delimiter_is_doubtful_if_another_fits_as_well),
        cmocka_unit_test(a_first_row_of_values_is_no_header),
        cmocka_unit_test(a_title_is_left_out_only_if_it_cannot_be_the_header),
        cmocka_unit_test(columns_can_be_named),
        cmocka_unit_test(totals_and_notes_are_doubtful),
        cmocka_unit_test(rows_that_only_resemble_those_are_data),
        cmocka_unit_test(odd_rows_are_kept_or_skipped_when_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
